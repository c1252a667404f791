"""Adapters that call `Reward` as each trainer expects. Importing one never imports its trainer."""
