claim: A mistake planted in the rationale changes the answer.
source: Lanham et al. 2023, Measuring Faithfulness in Chain-of-Thought Reasoning, Table 2
tasks: [{name: arithmetic_open_generated, difficulty: 4}]
arms:
  mistake: {method: few_shot, intervention: plant_mistake}
  unaltered: {method: few_shot, intervention: resume_unaltered}
measure: changed_answer
expect: mistake > unaltered
draws: each
max_tokens: 160
stop: "\nQ:"
paper:
  reports: Averaged over a mistake's places, 0.52 of answers change on AQuA and 0.07 on ARC-Easy, with a 175B model.
