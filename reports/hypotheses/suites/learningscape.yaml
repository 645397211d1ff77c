extends: selection/learningscape
tasks: [svamp]
pilot_share: 0.2
limit: 480
max_tokens: 300
