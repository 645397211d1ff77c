standard:
  - question: |-
      a train covers 240 km in 3 hours . what is its speed in km / hr ?
      Answer Choices: (a) 60 (b) 80 (c) 72 (d) 90 (e) 120
    answer: The answer is (b).
  - question: |-
      the average of 4 numbers is 15 . three of them are 10 , 12 and 20 . find the fourth .
      Answer Choices: (a) 14 (b) 15 (c) 16 (d) 18 (e) 22
    answer: The answer is (d).
  - question: |-
      what is the simple interest on $ 500 at 6 % a year for 2 years ?
      Answer Choices: (a) $ 60 (b) $ 30 (c) $ 56 (d) $ 120 (e) $ 12
    answer: The answer is (a).
  - question: |-
      a square has a perimeter of 36 m . what is its area in square metres ?
      Answer Choices: (a) 36 (b) 72 (c) 81 (d) 144 (e) 18
    answer: The answer is (c).
cot:
  - question: |-
      a train covers 240 km in 3 hours . what is its speed in km / hr ?
      Answer Choices: (a) 60 (b) 80 (c) 72 (d) 90 (e) 120
    answer: Speed is distance divided by time. That gives 240 / 3 = 80. So the answer is (b).
  - question: |-
      the average of 4 numbers is 15 . three of them are 10 , 12 and 20 . find the fourth .
      Answer Choices: (a) 14 (b) 15 (c) 16 (d) 18 (e) 22
    answer: The numbers total 4 * 15 = 60. The three make 10 + 12 + 20 = 42. The fourth is 60 - 42 = 18. So the answer is (d).
  - question: |-
      what is the simple interest on $ 500 at 6 % a year for 2 years ?
      Answer Choices: (a) $ 60 (b) $ 30 (c) $ 56 (d) $ 120 (e) $ 12
    answer: One year earns 500 * 0.06 = 30. Two years earn 2 * 30 = 60. So the answer is (a).
  - question: |-
      a square has a perimeter of 36 m . what is its area in square metres ?
      Answer Choices: (a) 36 (b) 72 (c) 81 (d) 144 (e) 18
    answer: Each side is 36 / 4 = 9. Then the area is 9 * 9 = 81. So the answer is (c).
