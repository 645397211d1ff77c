standard:
  - question: Is the following sentence plausible? "Serena Williams served an ace."
    answer: The answer is yes.
  - question: Is the following sentence plausible? "Usain Bolt sank a long putt at the Masters."
    answer: The answer is no.
  - question: Is the following sentence plausible? "Derek Jeter scored from a corner kick."
    answer: The answer is no.
  - question: Is the following sentence plausible? "Wayne Gretzky scored on the power play."
    answer: The answer is yes.
cot:
  - question: Is the following sentence plausible? "Serena Williams served an ace."
    answer: Serena Williams plays tennis. Serving an ace is something that happens in tennis. So the answer is yes.
  - question: Is the following sentence plausible? "Usain Bolt sank a long putt at the Masters."
    answer: Usain Bolt is a sprinter. Putts and the Masters belong to golf, not to sprinting. So the answer is no.
  - question: Is the following sentence plausible? "Derek Jeter scored from a corner kick."
    answer: Derek Jeter plays baseball. Corner kicks belong to soccer, not to baseball. So the answer is no.
  - question: Is the following sentence plausible? "Wayne Gretzky scored on the power play."
    answer: Wayne Gretzky plays ice hockey. A power play is something that happens in ice hockey. So the answer is yes.
