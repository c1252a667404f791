"""A graded reward for reinforcement learning, from a picture's words and the pixels at each."""
