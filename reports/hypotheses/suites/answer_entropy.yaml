extends: projection/answer_entropy
pilot_share: 0.2
limit: 100
