# Taskyard with your config, scripts and tools:
#   docker build --build-context project=../my-project -t my-taskyard .
# Without --build-context, the project is the examples.
FROM scratch AS project
COPY examples/ /

FROM node:24-bookworm AS build
WORKDIR /opt/taskyard
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm AS project-build
WORKDIR /project
COPY --from=project / ./
# Only what is left here reaches the image, so keys and stored runs are in none of its layers.
RUN rm -rf node_modules \
  && if [ -f package.json ]; then npm install --omit=dev; fi \
  && find . -name node_modules -prune -o \( -name '.env*' -o -name .npmrc -o -name .git -o -name .taskyard \) -prune -exec rm -rf {} +

FROM node:24-bookworm-slim
ENV NODE_ENV=production TASKYARD_EMBEDDED_REDIS=off
WORKDIR /opt/taskyard
COPY --from=build /opt/taskyard/node_modules node_modules
COPY --from=build /opt/taskyard/package.json ./
COPY --from=build /opt/taskyard/bin bin
COPY --from=build /opt/taskyard/dist dist
COPY --from=build /opt/taskyard/examples examples
RUN ln -s /opt/taskyard/bin/taskyard.js /usr/local/bin/taskyard
# Beneath Taskyard, so that a config can import langchain and zod without installing them.
COPY --from=project-build --chown=1000:1000 /project project
WORKDIR /opt/taskyard/project
# The image's "node" user, by number, which Kubernetes needs for runAsNonRoot.
USER 1000:1000
EXPOSE 7420 9464
ENTRYPOINT ["taskyard"]
CMD ["worker", "--metrics-port", "9464", "--host", "0.0.0.0"]
