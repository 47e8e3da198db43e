# /etc/emberlink/site.yaml. The service itself names the socket and the stop file.
listen: 0.0.0.0:5600
# In place of `listen`, or beside it:
# relay: relay.example.org:5600

# A folder with NAME.key for each robot.
key: keys

# The service's own folder. It is named here so that `emberlink user --config` finds it too.
state_dir: /var/lib/emberlink

# The operator's page. The journal gives its address, and names the file that holds its token.
# console: 127.0.0.1:8600
# Or, for a team, over HTTPS. Make each person's link with `emberlink user add`.
# console: 0.0.0.0:8600
