extends: controls/equal_votes
controls: learningscape
tasks: [svamp]
pilot_share: 0.2
draws: 15
limit: 240
max_tokens: 300
