"""The torch side of the neural models. Nothing else imports torch."""
