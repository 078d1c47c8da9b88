"""The native API's messages and client, generated from protos/."""
