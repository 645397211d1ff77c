# This does not show what those neurons compute. They may serve any longer text.
claim: Silencing the neurons that set chain-of-thought apart hurts it more than silencing random ones like them.
source: after Rai and Yao 2024, Table 4. Yang et al. name this experiment as missing
tasks: [arithmetic_open_generated]
arms:
  chosen: {method: few_shot, intervention: {scale_neurons: {most_different: 200}}}
  random: {method: few_shot, intervention: {scale_neurons: {most_different: 200, matched_random: true}}}
  intact: {method: few_shot}
measure: gold_probability
expect: chosen < random
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
marks: [extended]
paper:
  reports: With noise on 113 neurons chosen by their vocabulary, Llama 2 7B falls from 16.8% to 4.5% on GSM8K, and to 11.4% with random ones.
