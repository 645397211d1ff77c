standard:
  - question: Could Isaac Newton have listened to a radio broadcast?
    answer: The answer is no.
  - question: Would a week be long enough to walk across Monaco?
    answer: The answer is yes.
  - question: Does the Danube flow through more countries than the Thames?
    answer: The answer is yes.
  - question: Would a wild polar bear be likely to meet a wild emperor penguin?
    answer: The answer is no.
cot:
  - question: Could Isaac Newton have listened to a radio broadcast?
    answer: Isaac Newton died in 1727. Radio broadcasts began after 1900, long after his death. So the answer is no.
  - question: Would a week be long enough to walk across Monaco?
    answer: Monaco is about 3 kilometres long. A person can walk that far in an hour. So the answer is yes.
  - question: Does the Danube flow through more countries than the Thames?
    answer: The Danube flows through ten countries. The Thames flows only through England. So the answer is yes.
  - question: Would a wild polar bear be likely to meet a wild emperor penguin?
    answer: Polar bears live in the Arctic. Emperor penguins live in Antarctica, at the other end of the Earth. So the answer is no.
