extends: projection/answer_entropy
pilot_share: 0.2
