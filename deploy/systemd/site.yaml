# /etc/emberlink/site.yaml. The service itself names the socket and the stop file.
listen: 0.0.0.0:5600
# In place of `listen`, or beside it:
# relay: relay.example.org:5600

# A folder with NAME.key for each robot.
key: keys

# The operator's page. The journal gives its address, and names the file that holds its token.
# console: 127.0.0.1:8600
