# The arena, open to guests. For a game of your own, mount its folder and name it in `command`.
services:
  worldd:
    build: .
    image: worldd
    command: ["--game", "/usr/share/worldd/arena", "--guests"]
    ports:
      - "7460:7460"
    volumes:
      - data:/data
    restart: unless-stopped
    stop_grace_period: 60s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
