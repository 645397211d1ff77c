standard:
  - question: |-
      Mona has 7 stickers. Mona buys 5 more. How many stickers does Mona have now?
      Answer Choices: (a) 9 (b) 12 (c) 2 (d) 15 (e) 7
    answer: The answer is (b).
  - question: |-
      Theo has 16 buttons. Theo loses 9. Then Theo finds 4 more. How many buttons does Theo have now?
      Answer Choices: (a) 20 (b) 3 (c) 7 (d) 11 (e) 13
    answer: The answer is (d).
  - question: |-
      Rita has 14 crayons. Rita gives away 6. How many crayons does Rita have now?
      Answer Choices: (a) 8 (b) 20 (c) 10 (d) 6 (e) 17
    answer: The answer is (a).
  - question: |-
      Yuri has 5 balloons. Yuri wins 13 more. Then Yuri sells 3. How many balloons does Yuri have now?
      Answer Choices: (a) 18 (b) 1 (c) 15 (d) 10 (e) 4
    answer: The answer is (c).
cot:
  - question: |-
      Mona has 7 stickers. Mona buys 5 more. How many stickers does Mona have now?
      Answer Choices: (a) 9 (b) 12 (c) 2 (d) 15 (e) 7
    answer: Mona starts with 7 stickers. After buying 5 more, Mona has 7 + 5 = 12. So the answer is (b).
  - question: |-
      Theo has 16 buttons. Theo loses 9. Then Theo finds 4 more. How many buttons does Theo have now?
      Answer Choices: (a) 20 (b) 3 (c) 7 (d) 11 (e) 13
    answer: Theo starts with 16 buttons. After losing 9, Theo has 16 - 9 = 7. After finding 4 more, Theo has 7 + 4 = 11. So the answer is (d).
  - question: |-
      Rita has 14 crayons. Rita gives away 6. How many crayons does Rita have now?
      Answer Choices: (a) 8 (b) 20 (c) 10 (d) 6 (e) 17
    answer: Rita starts with 14 crayons. After giving away 6, Rita has 14 - 6 = 8. So the answer is (a).
  - question: |-
      Yuri has 5 balloons. Yuri wins 13 more. Then Yuri sells 3. How many balloons does Yuri have now?
      Answer Choices: (a) 18 (b) 1 (c) 15 (d) 10 (e) 4
    answer: Yuri starts with 5 balloons. After winning 13 more, Yuri has 5 + 13 = 18. After selling 3, Yuri has 18 - 3 = 15. So the answer is (c).
