"""What each account has chosen about how Timon looks to it."""
