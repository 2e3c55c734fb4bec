"""Many geocoders or releases, judged on the same rows."""
