extends: decoding/adherence
draws: # one prompt for each task, as in the paper
skip: 150 # the items that had been asked when the bound of 0.5 was chosen
