# This does not show whether the subject or the form of the answer is the cause.
claim: Chain-of-thought gains more on arithmetic than on commonsense questions.
source: Sprague et al. 2024, To CoT or not to CoT?, section 3
tasks: [gsm8k, svamp, csqa, sports]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: accuracy
expect: (cot - standard)[arithmetic] > (cot - standard)[commonsense]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
paper:
  reports: Across 110 papers, the mean gain is 12.3 points on maths, and 0.7 outside maths, logic and symbolic tasks.
