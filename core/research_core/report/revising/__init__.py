"""Take a published report up again, and publish it anew with only what had to change."""
