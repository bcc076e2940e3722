- insert:
    - id: dsh-prompt-defense
      name: dsh-prompt-defense
