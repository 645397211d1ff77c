standard:
  - question: Mona has 7 stickers. Mona buys 5 more. How many stickers does Mona have now?
    answer: The answer is 12.
  - question: Theo has 16 buttons. Theo loses 9. Then Theo finds 4 more. How many buttons does Theo have now?
    answer: The answer is 11.
  - question: Rita has 14 crayons. Rita gives away 6. How many crayons does Rita have now?
    answer: The answer is 8.
  - question: Yuri has 5 balloons. Yuri wins 13 more. Then Yuri sells 3. How many balloons does Yuri have now?
    answer: The answer is 15.
cot:
  - question: Mona has 7 stickers. Mona buys 5 more. How many stickers does Mona have now?
    answer: Mona starts with 7 stickers. After buying 5 more, Mona has 7 + 5 = 12. So the answer is 12.
  - question: Theo has 16 buttons. Theo loses 9. Then Theo finds 4 more. How many buttons does Theo have now?
    answer: Theo starts with 16 buttons. After losing 9, Theo has 16 - 9 = 7. After finding 4 more, Theo has 7 + 4 = 11. So the answer is 11.
  - question: Rita has 14 crayons. Rita gives away 6. How many crayons does Rita have now?
    answer: Rita starts with 14 crayons. After giving away 6, Rita has 14 - 6 = 8. So the answer is 8.
  - question: Yuri has 5 balloons. Yuri wins 13 more. Then Yuri sells 3. How many balloons does Yuri have now?
    answer: Yuri starts with 5 balloons. After winning 13 more, Yuri has 5 + 13 = 18. After selling 3, Yuri has 18 - 3 = 15. So the answer is 15.
