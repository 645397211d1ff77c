# A prefill forces the order, so this does not show what constrained decoding costs.
claim: JSON with the answer before the reasoning is less accurate than JSON with the reasoning first.
source: Tam et al. 2024, Let Me Speak Freely?, Table 1 and section 4.1
tasks: [arithmetic_open_generated, gsm8k]
arms:
  answer_first: {method: few_shot, prompt: json_answer_first, prefill: '{"answer": "'}
  reason_first: {method: few_shot, prompt: json_reason_first, prefill: '{"reasoning": "'}
  text: {method: few_shot, prompt: cot} # if reason_first matches it, JSON itself is not the cause
measure: accuracy
expect: answer_first < reason_first
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
paper:
  reports: On GSM8K, gpt-3.5-turbo scores 76.0% in free text and 49.3% with a JSON schema. The paper observed the order of keys, and did not set it.
