# In a rationale of two steps, one always outweighs the other.
claim: One step of a rationale does more to decide its answer than all the others together.
source: Bogdan et al. 2025, Thought Anchors
tasks: [{name: arithmetic_open_generated, difficulty: 5}, gsm8k]
arms:
  cot: {method: few_shot, intervention: {resample_steps: {rollouts: 32, max_steps: 8}}}
measure: largest_step
expect: cot.largest_step > cot.other_steps
also: [step_importance]
draws: each
limit: 60
max_tokens: 300
stop: "\nQ:"
marks: [extended]
