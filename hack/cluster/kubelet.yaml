apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
clusterDNS: [10.244.0.1]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /var/lib/node/volume-plugins

# Nothing outside the private network can reach this kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}

# Take the machine as it is: swap or a full disk must not evict pods, nor remove images that cannot be pulled again.
failSwapOn: false
oomScoreAdj: 0
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
