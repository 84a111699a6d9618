name: famulus

services:
  famulus:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file:
      - path: ../.env
        required: false
    environment: # these win over the .env file, which may have been written for the host
      FAMULUS_HOME: /data/home
      FAMULUS_HOST: 0.0.0.0
      FAMULUS_PORT: "5000"
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - data:/data
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
