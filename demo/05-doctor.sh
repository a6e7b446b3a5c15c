#!/usr/bin/env bash
say "takt doctor tries what works on this machine for this user, and says how to fix the rest."
# It fails where nothing may be recorded, which is just what it is there to show.
show takt doctor || true
