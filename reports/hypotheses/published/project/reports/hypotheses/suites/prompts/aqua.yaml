standard:
  - question: |-
      A jacket costs $80. What does it cost after a discount of 15%?
      Answer Choices: (a) $65 (b) $72 (c) $68 (d) $92 (e) $12
    answer: The answer is (c).
  - question: |-
      A pump fills 18 litres in 3 minutes. How long does it take to fill 90 litres?
      Answer Choices: (a) 15 minutes (b) 5 minutes (c) 30 minutes (d) 12 minutes (e) 18 minutes
    answer: The answer is (a).
  - question: |-
      Two numbers are in the ratio 2:5 and their sum is 56. What is the larger number?
      Answer Choices: (a) 16 (b) 28 (c) 35 (d) 42 (e) 40
    answer: The answer is (e).
  - question: |-
      If 3x - 7 = 20, what is the value of x + 4?
      Answer Choices: (a) 9 (b) 13 (c) 11 (d) 27 (e) 31
    answer: The answer is (b).
cot:
  - question: |-
      A jacket costs $80. What does it cost after a discount of 15%?
      Answer Choices: (a) $65 (b) $72 (c) $68 (d) $92 (e) $12
    answer: The discount is 80 * 0.15 = 12 dollars. After it, the jacket costs 80 - 12 = 68 dollars. So the answer is (c).
  - question: |-
      A pump fills 18 litres in 3 minutes. How long does it take to fill 90 litres?
      Answer Choices: (a) 15 minutes (b) 5 minutes (c) 30 minutes (d) 12 minutes (e) 18 minutes
    answer: The pump fills 18 / 3 = 6 litres a minute. Then 90 litres take 90 / 6 = 15 minutes. So the answer is (a).
  - question: |-
      Two numbers are in the ratio 2:5 and their sum is 56. What is the larger number?
      Answer Choices: (a) 16 (b) 28 (c) 35 (d) 42 (e) 40
    answer: There are 2 + 5 = 7 parts in total, and each is 56 / 7 = 8. The larger number is 5 * 8 = 40. So the answer is (e).
  - question: |-
      If 3x - 7 = 20, what is the value of x + 4?
      Answer Choices: (a) 9 (b) 13 (c) 11 (d) 27 (e) 31
    answer: First add 7 to get 3x = 27. Then x = 27 / 3 = 9, and x + 4 = 13. So the answer is (b).
