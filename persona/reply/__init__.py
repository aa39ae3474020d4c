"""`compose`, and the steps that make a reply's words. They are the same for every model.

In the order that they run: `background`, `understanding`, `recalling`, `answering`, `planning`, `fitting`, and
`drafting`, which lays the prompt out with `rendering` and has each draft go through `checking`.
"""
