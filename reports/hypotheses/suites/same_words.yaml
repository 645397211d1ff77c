extends: controls/same_words
controls: later_layers
pilot_share: 0.2
limit: 100
