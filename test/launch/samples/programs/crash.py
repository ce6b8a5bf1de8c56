import sys


def share(total, people):
    each = total / len(people)  # mark: divide
    return each


print("sharing", sys.argv[1:])
print(share(12, sys.argv[1:]))
