extends: activation/later_layers
pilot_share: 0.2
limit: 100
