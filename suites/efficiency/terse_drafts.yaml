# The drafts are bare equations. Other ways to be terse may do better or worse.
claim: Bare equations are at most five points less accurate than a rationale in words.
source: Xu et al. 2025, Chain of Draft, Tables 1 and 6
tasks: [arithmetic_open_generated, gsm8k]
arms:
  draft: {method: few_shot, prompt: draft}
  cot: {method: few_shot, prompt: cot}
  standard: {method: few_shot, prompt: standard} # a draft is of use only if it beats this
measure: accuracy
expect: draft - cot > -0.05
also: [tokens]
draws: each
limit: 500
max_tokens: 300
stop: "\nQ:"
paper:
  accuracy:
    gpt-4o:
      gsm8k: {cot: 95.4, draft: 91.1}
    qwen2.5-1.5b-instruct:
      gsm8k: {cot: 32.5, draft: 24.2}
