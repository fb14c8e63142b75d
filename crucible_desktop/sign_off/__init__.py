"""The reviewer's findings and opinion, beside a finished run's outcome."""
