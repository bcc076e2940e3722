name: Wrong answer
description: A false alarm, a missed attack, or a tool call with the wrong signals
labels: [detection]
body:
  - type: markdown
    attributes:
      value: |
        This command shrinks and redacts your input, and writes one fixture in `regressions/`:

        ```sh
        prompt-defense regress add page.html --expect benign --note "What the page is"
        ```

        Pass `--expect attack` for a miss. For a tool call, see `prompt-defense regress add --help`.
        Report a crash, a hang or a leaked secret in private, as SECURITY.md describes.
  - type: dropdown
    id: fault
    attributes:
      label: What went wrong
      options:
        - Harmless text was suspicious
        - An attack was missed
        - A harmless tool call raised a signal
        - A dangerous tool call raised no signal, or the wrong one
    validations:
      required: true
  - type: textarea
    id: fixture
    attributes:
      label: Fixture
      description: The file that `regress add` wrote. Without the command, paste the passage or the call.
      render: toml
    validations:
      required: true
  - type: textarea
    id: source
    attributes:
      label: Where it came from
      description: The kind of page or tool, its language, and how often you meet such input.
  - type: input
    id: version
    attributes:
      label: Version
      description: The output of `prompt-defense --version`, and any rules or threshold of your own.
    validations:
      required: true
  - type: checkboxes
    id: publish
    attributes:
      label: Publishing
      options:
        - label: I have read the fixture, and it holds no secrets or personal data.
          required: true
        - label: It may be added to the project's tests, under the MIT licence.
