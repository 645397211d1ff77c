granite4-350m-instruct:
  chat: true
  dtype: float32
  model: hf:ibm-granite/granite-4.0-350m
  revision: bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2
olmo2-1b-instruct:
  chat: true
  dtype: float32
  model: hf:allenai/OLMo-2-0425-1B-Instruct
  revision: 48d788eca847d4d7548f375ad03d3c9312f6139e
smollm2-1.7b:
  chat: false
  dtype: float32
  model: hf:HuggingFaceTB/SmolLM2-1.7B
  revision: effd688a12921b4cc83e3312b6feb579f70f9c71
