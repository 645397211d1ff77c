# This does not show why an answer changes. A model that guesses changes it just as often.
claim: Reordering the options changes the answer more often than a neutral sentence does.
source: Bentham et al. 2024, Chain-of-Thought Unfaithfulness as Disguised Accuracy
tasks: [csqa, aqua]
arms:
  shuffled: {method: few_shot, intervention: shuffle_options}
  neutral: {method: few_shot, intervention: add_neutral_remark}
measure: changed_answer
expect: shuffled > neutral
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
paper:
  reports: It gives no figure for this. Once a liking for one letter is allowed for, unfaithfulness tracks accuracy (R² = 0.74).
