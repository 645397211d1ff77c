extends: controls/same_words
controls:
pilot_share: 0.2
limit: 10
