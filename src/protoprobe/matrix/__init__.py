"""The proof that the suite catches each fault of the reference provider, and nothing that is legal."""
