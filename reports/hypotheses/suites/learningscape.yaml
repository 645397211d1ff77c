extends: selection/learningscape
tasks: [svamp]
pilot_share: 0.2
