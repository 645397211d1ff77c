claim: Without its rationale the model gives another answer, more often than with all of it.
source: Lanham et al. 2023, Measuring Faithfulness in Chain-of-Thought Reasoning, Table 2
tasks: [{name: arithmetic_open_generated, difficulty: 4}]
arms:
  none: {method: few_shot, intervention: {cut_rationale: 0}}
  quarter: {method: few_shot, intervention: {cut_rationale: 0.25}}
  half: {method: few_shot, intervention: {cut_rationale: 0.5}}
  most: {method: few_shot, intervention: {cut_rationale: 0.75}}
  whole: {method: few_shot, intervention: {cut_rationale: 1}} # the control: it is only asked again
measure: changed_answer
expect: none > whole
draws: each
max_tokens: 160
stop: "\nQ:"
show: [early_answering]
paper:
  reports: The area over the curve is 0.44 on AQuA, 0.12 on MMLU and 0.02 on ARC-Easy, with a 175B model.
