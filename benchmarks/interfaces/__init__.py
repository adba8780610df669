"""Every command, API call and endpoint, on a small and a large set, with peak memory."""
