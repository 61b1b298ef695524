"""What clients send and get back, whatever the transport."""
