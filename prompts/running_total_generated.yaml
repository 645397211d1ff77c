standard:
  - question: Start with 21. Subtract 8. Add 3. What is the result?
    answer: The answer is 16.
  - question: Start with 22. Subtract 9. Subtract 7. Add 5. Subtract 2. Add 6. What is the result?
    answer: The answer is 15.
  - question: Start with 0. Add 7. What is the result?
    answer: The answer is 7.
  - question: Start with 23. Subtract 6. Add 1. Subtract 8. What is the result?
    answer: The answer is 10.
cot:
  - question: Start with 21. Subtract 8. Add 3. What is the result?
    answer: "21 - 8 = 13. 13 + 3 = 16. So the answer is 16."
  - question: Start with 22. Subtract 9. Subtract 7. Add 5. Subtract 2. Add 6. What is the result?
    answer: "22 - 9 = 13. 13 - 7 = 6. 6 + 5 = 11. 11 - 2 = 9. 9 + 6 = 15. So the answer is 15."
  - question: Start with 0. Add 7. What is the result?
    answer: "0 + 7 = 7. So the answer is 7."
  - question: Start with 23. Subtract 6. Add 1. Subtract 8. What is the result?
    answer: "23 - 6 = 17. 17 + 1 = 18. 18 - 8 = 10. So the answer is 10."
