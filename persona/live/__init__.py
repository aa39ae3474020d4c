"""What every platform shares. `service.Service` runs it; `channel` says what an adapter must do."""
