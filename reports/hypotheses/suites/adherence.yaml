extends: decoding/adherence
draws: # one prompt for each task, as in the paper
limit: 100
expect: correlation(adherence, accuracy) > 0
