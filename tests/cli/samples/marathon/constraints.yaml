- id: placed
  cmd: echo "on $HOST"; sleep 600
  cpus: 2
  acceptedResourceRoles: [slave_public]
  constraints:
    - [rack, GROUP_BY, 3]
    - [type, IS, ssd]
    - [rack, UNLIKE, "r[12]"]
    - ["@zone", GROUP_BY]
    - [hostname, LIKE, "(?!db).*"]
