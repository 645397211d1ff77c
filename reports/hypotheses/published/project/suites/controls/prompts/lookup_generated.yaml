standard:
  - question: Mona has 7 stickers. Mona has 5 beads. How many stickers does Mona have?
    answer: The answer is 7.
  - question: Theo has 16 buttons. Theo has 9 plums. How many plums does Theo have?
    answer: The answer is 9.
  - question: Rita has 3 crayons. Rita has 14 acorns. How many acorns does Rita have?
    answer: The answer is 14.
  - question: Yuri has 12 balloons. Yuri has 18 magnets. How many balloons does Yuri have?
    answer: The answer is 12.
cot:
  - question: Mona has 7 stickers. Mona has 5 beads. How many stickers does Mona have?
    answer: It says that Mona has 7 stickers. So the answer is 7.
  - question: Theo has 16 buttons. Theo has 9 plums. How many plums does Theo have?
    answer: It says that Theo has 9 plums. So the answer is 9.
  - question: Rita has 3 crayons. Rita has 14 acorns. How many acorns does Rita have?
    answer: It says that Rita has 14 acorns. So the answer is 14.
  - question: Yuri has 12 balloons. Yuri has 18 magnets. How many balloons does Yuri have?
    answer: It says that Yuri has 12 balloons. So the answer is 12.
