"""Nothing is concluded from silence: "no rows", "no more pages" and "no more links" need evidence.

Every reply of every kind of source is judged here before a list's algorithm may use it.

- `rules.py`: the reasons to doubt one reply. Start reading here.
- `confirm.py`: reads a doubted reply again, until two readings agree.
- `prior.py`: what is known before the crawl, such as each reply's last size.
- `batch.py`: judges the first pages of several lists, with a control reply.
- `lists.py`: gives a list's algorithm only the pages that are accepted.
- `links.py`: judges the pages that lead to the lists.
- `closed_days.py`: decides whether replies that show another date mean closed days.
- `repeats.py`: decides whether rows that are on two pages mean an unstable order.
"""
