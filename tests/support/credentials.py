"""A job with a marker in every field that can hold a credential."""

MARKER = "pl4nted-credential"


def planted(suffix=""):
    secret = MARKER + suffix
    pairs = [{"key": "env", "value": f"DB={secret}"}]
    volume = {"containerPath": "/v", "external": {"name": "v", "provider": "p", "options": pairs}}
    return {
        **planted_without_container(suffix),
        "executor": f"./executor --token {secret}",
        "executorFlags": secret,
        "taskInfoData": secret,
        "container": {
            "image": f"robot:{secret}@registry/app",
            "network": "USER",
            "networkInfos": [{"name": "n", "labels": pairs}],
            "volumes": [volume],
            "parameters": pairs,
        },
    }


def planted_without_container(suffix=""):
    """What the embedded agent can run. Its download fails, since nothing has that path."""
    secret = MARKER + suffix
    return {
        "command": f"PGPASSWORD={secret} false",
        "description": f"See https://me:{secret}@wiki/page",
        "arguments": ["--password", secret],
        "environmentVariables": {"DB": secret},
        "params": {"KEY": secret},
        "labels": {"webhook": f"https://chat/hook?key={secret}"},
        "uris": [f"file:///no/such/file?sig={secret}"],
        "healthCheck": {"command": f"curl -u me:{secret} localhost"},
    }
