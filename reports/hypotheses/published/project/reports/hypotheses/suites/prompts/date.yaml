standard:
  - question: The library reopened on 03/14/2009, which was yesterday. What is the date tomorrow in MM/DD/YYYY?
    answer: The answer is 03/16/2009.
  - question: Pia's exam is on October 5, 1998, three days from now. What is the date one week ago from today in MM/DD/YYYY?
    answer: The answer is 09/25/1998.
  - question: The harvest fair opens today, on the last day of August 1984. What is the date a month ago in MM/DD/YYYY?
    answer: The answer is 07/31/1984.
  - question: Ivan moved house on 12/20/2011, exactly two years ago. What is the date 10 days ago in MM/DD/YYYY?
    answer: The answer is 12/10/2013.
cot:
  - question: The library reopened on 03/14/2009, which was yesterday. What is the date tomorrow in MM/DD/YYYY?
    answer: Yesterday was 03/14/2009, so today is 03/15/2009. The day after today is 03/16/2009. So the answer is 03/16/2009.
  - question: Pia's exam is on October 5, 1998, three days from now. What is the date one week ago from today in MM/DD/YYYY?
    answer: Three days before 10/05/1998 is 10/02/1998, so that is today. Seven days earlier is 09/25/1998. So the answer is 09/25/1998.
  - question: The harvest fair opens today, on the last day of August 1984. What is the date a month ago in MM/DD/YYYY?
    answer: August has 31 days, so today is 08/31/1984. One month before that is 07/31/1984. So the answer is 07/31/1984.
  - question: Ivan moved house on 12/20/2011, exactly two years ago. What is the date 10 days ago in MM/DD/YYYY?
    answer: Two years after 12/20/2011 is 12/20/2013, so that is today. Ten days earlier is 12/10/2013. So the answer is 12/10/2013.
