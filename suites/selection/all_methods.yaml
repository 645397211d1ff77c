# The paper claims no lead on CSQA and StrategyQA, so this expects nothing of them. Its headline
# figure, 7.4 points, is the average gain over self-consistency in its Table 1.
claim: Learningscape beats every baseline on arithmetic and symbolic tasks.
source: Latent Learningscape Guided In-context Learning, Tables 1 to 3
tasks: [numglue, gsm8k, aqua, mathqa, svamp, csqa, strategyqa, last_letter, coin_flip]
arms:
  learningscape: {method: learningscape}
  self_consistency: {method: self_consistency}
  auto_cot: {method: auto_cot}
  ps_plus: # Wang et al. 2023, as the paper words it
    method: zero_shot
    trigger: >-
      Let's first understand the problem, extract relevant variables and their corresponding
      numerals, and make a plan. Then, let's carry out the plan, calculate intermediate variables
      (pay attention to correct numerical calculation and commonsense), solve the problem step by
      step, and show the answer.
  one_by_one: # Kojima et al. 2022 and Zhang et al. 2022, as the paper words it
    method: zero_shot
    trigger: let's think not just step by step, but also one by one.
  basic: {method: zero_shot}
measure: accuracy
expect: # the paper concedes the commonsense tasks, so those are only measured
  arithmetic: &leads learningscape > max(self_consistency, auto_cot, ps_plus, one_by_one, basic)
  symbolic: *leads
draws: 30
limit: 120
max_tokens: 1024
stop: "\nQ:"
no_answer: wrong
marks: [extended]
show: [accuracy_table, tokens_by_stage, accuracy_by_tokens]
paper:
  reports: an average gain of 7.4 points, which is Table 1's over self-consistency.
  accuracy:
    gpt-3.5-turbo:
      numglue: {learningscape: 83.3, self_consistency: 82.0, auto_cot: 82.0, ps_plus: 72.8, one_by_one: 69.1, basic: 76.5}
      gsm8k: {learningscape: 88.0, self_consistency: 85.5, auto_cot: 78.3, ps_plus: 72.9, one_by_one: 76.8, basic: 69.37}
      aqua: {learningscape: 69.6, self_consistency: 64.5, auto_cot: 57.4, ps_plus: 53.5, one_by_one: 55.5, basic: 53.9}
      mathqa: {learningscape: 63.3, self_consistency: 61.1, auto_cot: 49.8, ps_plus: 57.1, one_by_one: 53.8, basic: 53.6}
      svamp: {learningscape: 88.0, self_consistency: 84.0, auto_cot: 80.0, ps_plus: 78.0, one_by_one: 81.0, basic: 82.0}
      csqa: {learningscape: 75.6, self_consistency: 77.1, auto_cot: 65.8, ps_plus: 66.3, one_by_one: 63.5, basic: 59.7}
      strategyqa: {learningscape: 73.7, self_consistency: 70.3, auto_cot: 74.3, ps_plus: 77.2, one_by_one: 69.9, basic: 75.5}
      last_letter: {learningscape: 92.0, self_consistency: 83.8, auto_cot: 79.0, ps_plus: 45.2, one_by_one: 65.6, basic: 22.0}
      coin_flip: {learningscape: 100.0, self_consistency: 58.2, auto_cot: 95.0, ps_plus: 59.8, one_by_one: 91.2, basic: 55.0}
    gemini-pro:
      numglue: {learningscape: 84.6, self_consistency: 83.3, auto_cot: 75.6, ps_plus: 67.9}
      svamp: {learningscape: 94.0, self_consistency: 92.0, auto_cot: 79.0, ps_plus: 75.0}
      csqa: {learningscape: 77.6, self_consistency: 57.4, auto_cot: 58.0, ps_plus: 36.3}
      last_letter: {learningscape: 67.0, self_consistency: 73.6, auto_cot: 31.2, ps_plus: 54.5}
    llama-70b:
      numglue: {learningscape: 74.1, self_consistency: 66.7, auto_cot: 65.4, ps_plus: 55.5}
      svamp: {learningscape: 87.0, self_consistency: 81.0, auto_cot: 65.0, ps_plus: 60.0}
      csqa: {learningscape: 66.7, self_consistency: 65.3, auto_cot: 57.3, ps_plus: 33.7}
      last_letter: {learningscape: 46.5, self_consistency: 34.5, auto_cot: 34.0, ps_plus: 33.0}
